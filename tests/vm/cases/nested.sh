# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Inside a KVM guest, where each read of the PMU exits to the host.
# long: --icount --smp 1 --board el2 --cpu cortex-a72 --with-kernel --with qemu-system-arm:qemu-system-aarch64

test_trapped_counter_is_reported() {
	mkdir "$scratch/root"
	cp pmcyc.ko /usr/bin/pmcyc "$scratch/root"
	cp /bin/su "$scratch/root/busybox"
	printf '%s\n' '#!/busybox sh' '/busybox --install -s /; PATH=/; mkdir /sys /proc' \
		'mount -t sysfs s /sys; mount -t proc p /proc; mount -t devtmpfs d /dev' \
		'insmod pmcyc.ko; /pmcyc status; /pmcyc calibrate; reboot -f' >"$scratch/root/init"
	chmod +x "$scratch/root/init"
	(cd "$scratch/root" && find . | cpio -o -H newc) >"$scratch/initramfs"
	exits 0 qemu-system-aarch64 -M virt,gic-version=3 -accel kvm -cpu host -m 256 -nodefaults -display none \
		-no-reboot -serial "file:$scratch/console" -kernel Image -initrd "$scratch/initramfs" \
		-append 'console=ttyAMA0 quiet panic=-1 cryptomgr.notests'
	out=$(cat "$scratch/console")
	has "$out" 'CPU 0: on'
	has "$out" 'reads of the PMU are trapped'
	has "$out" 'reads of the counter are trapped'
}
