# Installs ssdwall on each host, runs the host's sweeps, and fetches the datasets.
# Run it again at any time: it joins running sweeps, resumes stopped ones and skips finished ones.
#
#   ansible-playbook -i inventory.yml sweep.yml -e ssdwall_package=ssdwall_0.2.0_amd64.deb
- name: Sweep drives
  hosts: all
  # No host waits for another.
  strategy: free
  become: true
  gather_facts: false
  vars:
    campaign: "{{ ssdwall_campaign | default('default') }}"
    remote: "/var/lib/ssdwall/{{ campaign }}"
    # Held for as long as a host's sweeps run.
    lock: /var/lib/ssdwall/.lock
    # Paths on the command line are meant from where it was typed, not from this file.
    here: "{{ lookup('env', 'PWD') }}"
    package: "{{ [here, ssdwall_package | expanduser] | path_join }}"
    fetched: "{{ [here, ssdwall_fetch_to | default('fetched') | expanduser, campaign, inventory_hostname] | path_join }}"
    names: "{{ ssdwall_sweeps | map(attribute='name') | map('string') | list }}"

  tasks:
    - name: Check the variables
      ansible.builtin.assert:
        that:
          - ssdwall_package is defined
          - ssdwall_sweeps is defined
          - (names + [campaign | string]) | reject('match', '[A-Za-z0-9][A-Za-z0-9_.-]*$') | list == []
          - names | unique | length == names | length
        fail_msg: >-
          Set ssdwall_package and each host's ssdwall_sweeps. The names of campaigns and sweeps are
          made of letters, digits, _ . and -, and no two sweeps of a host share one.
        quiet: true

    - name: Make the campaign's folder
      ansible.builtin.file:
        path: "{{ remote }}"
        state: directory
        mode: "0755"

    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ package }}"
        dest: /var/lib/ssdwall/.ssdwall.deb
        mode: "0644"

    - name: Install it
      ansible.builtin.apt:
        deb: /var/lib/ssdwall/.ssdwall.deb

    - name: Write the sweeps' script
      ansible.builtin.template:
        src: sweeps.sh.j2
        dest: "{{ remote }}/.sweeps.sh"
        mode: "0755"

    # The script inherits the lock, and has a session of its own, so it outlives the connection.
    - name: Start the sweeps, unless they are running
      ansible.builtin.command:
        argv: [flock, --nonblock, --conflict-exit-code, "75", "{{ lock }}", setsid, --fork, "{{ remote }}/.sweeps.sh"]
      register: start
      changed_when: start.rc == 0
      failed_when: start.rc not in [0, 75]

    - name: Wait for them
      ansible.builtin.command:
        argv: [flock, --wait, "60", "{{ lock }}", "true"]
      register: wait
      until: wait.rc == 0
      retries: 100000
      delay: 0
      changed_when: false
      when: ssdwall_wait | default(true) | bool

    - name: See which have finished
      ansible.builtin.find:
        paths: "{{ remote }}"
        patterns: "*.done"
      register: marks

    - name: Fetch those
      vars:
        finished: "{{ marks.files | map(attribute='path') | map('basename') | map('splitext') | map('first') | list }}"
        unfinished: "{{ names | difference(finished) }}"
      block:
        - name: Pack the datasets
          ansible.builtin.command:
            argv: "{{ ['tar', '-czf', '.datasets.tar.gz', '--files-from', '/dev/null'] + finished }}"
            chdir: "{{ remote }}"
          changed_when: false

        - name: Let the login user read the pack, whatever root's umask
          ansible.builtin.file:
            path: "{{ remote }}/.datasets.tar.gz"
            mode: "0644"
          changed_when: false

        - name: Fetch the pack
          ansible.builtin.fetch:
            src: "{{ remote }}/.datasets.tar.gz"
            dest: "{{ fetched }}/.datasets.tar.gz"
            flat: true
          # As root, fetch would hold the whole file in memory.
          become: false

        - name: Unpack it
          ansible.builtin.command:
            argv: [tar, -xzf, .datasets.tar.gz, --no-same-owner]
            chdir: "{{ fetched }}"
          delegate_to: localhost
          become: false
          changed_when: false

        - name: Report the sweeps that failed
          ansible.builtin.shell:
            cmd: tail --verbose --lines 3 {{ unfinished | map('regex_replace', '$', '.log') | join(' ') }} >&2; exit 1
            chdir: "{{ remote }}"
          changed_when: false
          when: wait is not skipped and unfinished | length > 0
