# make run      test this machine's drive through a scratch file, and write the report
# make test     run the tests that need no root
# make package  build a .deb and a tarball
#
# Each installs what is missing. Pass flags with: make run ARGS="--target /mnt/ssd"

# Where rustup puts cargo, for a shell that has not heard of it yet.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: run test package setup

run: setup
	cargo run --locked -p harness -- $(ARGS)

test: setup
	cargo test --locked --workspace

package: setup
	packaging/build

setup:
	@scripts/setup
