# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034 # for the scripts that source this
# The flags that distributions build packages with. Left out are Fedora's -specs files, which only it
# has, and -mbranch-protection=standard, which both add on ARM64 alone.

fedora_cflags='-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall
	-Werror=format-security -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS
	-fstack-protector-strong -fasynchronous-unwind-tables -fstack-clash-protection
	-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer'
fedora_ldflags='-Wl,-z,relro -Wl,--as-needed -Wl,-z,now -Wl,--build-id=sha1'

ubuntu_cflags='-g -O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -flto=auto -ffat-lto-objects
	-fstack-protector-strong -fstack-clash-protection -Wformat -Werror=format-security -Wdate-time -D_FORTIFY_SOURCE=3'
ubuntu_ldflags='-Wl,-Bsymbolic-functions -flto=auto -ffat-lto-objects -Wl,-z,relro'

fedora_cflags=$(echo "$fedora_cflags" | xargs)
ubuntu_cflags=$(echo "$ubuntu_cflags" | xargs)
