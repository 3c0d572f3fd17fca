# An example. Copy it, and list your own hosts and drives.
all:
  vars:
    # Or a user who may sudo.
    ansible_user: root
    # Flags for every sweep. A sweep's own come after them.
    ssdwall_flags: [--plan, full]
  hosts:
    rack1-a:
      ssdwall_sweeps:
        # Only read, since nothing names it a second time.
        - name: slot0
          target: /dev/disk/by-id/nvme-EXAMPLE_SERIAL_0001
        # Overwritten.
        - name: slot1
          target: /dev/disk/by-id/nvme-EXAMPLE_SERIAL_0002
          destroy: /dev/disk/by-id/nvme-EXAMPLE_SERIAL_0002
          flags: [--precondition, steady]
    rack1-b:
      ssdwall_sweeps:
        # Through a scratch file.
        - name: data
          target: /mnt/data
