#!/bin/bash
# A real systemd (PID 1, dbus, logind, user managers) in private namespaces. Needs root.
#   box.sh up DIR [SHARED...]   boot; each SHARED folder appears read-only at the same path
#   box.sh run DIR COMMAND...   run a command inside, as root
#   box.sh down DIR             stop it, and remove its cgroup
# Inside: a tmpfs root, its own /etc with the lingering sudoer "op" (uid 1500), a throw-away
# overlay on /usr, and no network but loopback. The machine's own users, units and /usr stay as
# they are. Debian packages: systemd dbus dbus-user-session libpam-systemd sudo util-linux procps
set -euo pipefail
umask 022
action=$1
box=$(realpath -m "$2")
shift 2

up() {
  mkdir -p "$box/root" "$box/rw"
  cgroup=$(findmnt -n -t cgroup2 -o TARGET | head -1)$(sed -n 's/^0:://p' /proc/self/cgroup)/box-$$
  mkdir "$cgroup"
  echo "$cgroup" > "$box/cgroup"
  setsid bash -c 'echo $$ > "$1/cgroup.procs"; echo $$ > "$2/outer"; shift
    exec unshare --pid --fork --kill-child --mount --net --ipc --uts --cgroup bash "$0" init "$@"' \
    "$(realpath "$0")" "$cgroup" "$box" "$@" < /dev/null > "$box/log" 2>&1 &
  for _ in $(seq 600); do
    sleep 0.1
    kill -0 $! 2> /dev/null || break
    [ -s "$box/outer" ] && pgrep -P "$(cat "$box/outer")" -x systemd > "$box/pid" || continue
    bash "$0" run "$box" systemctl -q is-active user@1500.service 2> /dev/null && return
  done
  cat "$box/log" >&2
  return 1
}

write_etc() {
  for name in pam.d security login.defs alternatives ld.so.cache os-release; do
    cp -a "/etc/$name" etc/
  done
  printf '%s\n' root:x:0:0::/root:/bin/sh messagebus:x:100:100::/:/bin/false \
    op:x:1500:1500::/home/op:/bin/bash nobody:x:65534:65534::/:/bin/false > etc/passwd
  printf '%s\n' root:x:0: messagebus:x:100: op:x:1500: nogroup:x:65534: > etc/group
  printf '%s\n' 'root:*:1::::::' 'op:*:1::::::' > etc/shadow
  printf '%s\n' 'Defaults env_reset, !fqdn, secure_path="/usr/sbin:/usr/bin"' \
    'root,op ALL=(ALL) NOPASSWD: ALL' > etc/sudoers
  chmod 440 etc/sudoers
  echo "127.0.0.1 localhost box $(hostname)" > etc/hosts
  echo box > etc/hostname
  tr -d - < /proc/sys/kernel/random/uuid > etc/machine-id
}

# Boots only what is needed: an empty sysinit.target keeps sysctl, modules and udev away.
write_targets() {
  local units=etc/systemd/system
  rm -rf usr/lib/systemd/system/*.wants usr/lib/systemd/system-generators
  printf '[Unit]\nDefaultDependencies=no\n' > $units/sysinit.target
  printf '[Unit]\nRequires=sysinit.target\n' > $units/basic.target
  printf '[Unit]\nWants=%s %s\n' 'systemd-journald.service dbus.socket dbus.service' \
    'systemd-logind.service systemd-user-sessions.service' > $units/multi-user.target
  ln -s /dev/null $units/systemd-journald-audit.socket
  ln -s /dev/null $units/modprobe@.service
  printf '[Journal]\nReadKMsg=no\nAudit=\n' > etc/systemd/journald.conf
}

mount_kernel() {
  mount -t proc proc proc
  mount --bind proc/sys proc/sys
  mount -o remount,bind,ro proc/sys
  mount -t sysfs -o ro sysfs sys
  mount -t cgroup2 cgroup2 sys/fs/cgroup
  mount -t tmpfs -o mode=755 tmpfs dev
  mkdir dev/pts dev/shm
  for name in null zero full random urandom tty; do
    touch dev/$name
    mount --bind /dev/$name dev/$name
  done
  mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
  ln -s pts/ptmx dev/ptmx
}

init() {
  mount -t tmpfs -o mode=755 tmpfs "$box/root"
  mount -t tmpfs tmpfs "$box/rw"
  mkdir "$box"/rw/{upper,work}
  cd "$box/root"
  mkdir -p usr etc/systemd/system proc sys dev run tmp root home/op var/lib/systemd/linger old
  chmod 1777 tmp
  chown 1500:1500 home/op
  touch var/lib/systemd/linger/op
  ln -s ../run var/run
  mount -t overlay overlay -o "lowerdir=/usr,upperdir=$box/rw/upper,workdir=$box/rw/work" usr
  rm -rf usr/{,local/}{bin,lib/node_modules}/openclaw  # hides the machine's own, if it has one
  for name in bin sbin lib lib64; do ln -s usr/$name $name; done
  write_etc
  write_targets
  mount_kernel
  for shared in "$@"; do
    mkdir -p ".$shared"
    mount --bind -o ro "$shared" ".$shared"
  done
  pivot_root . old
  cd /
  umount -l /old
  mount --make-rshared /
  exec setpriv \
    --bounding-set=-sys_module,-sys_time,-sys_rawio,-syslog,-audit_control,-audit_read,-mknod \
    env -i container=box /lib/systemd/systemd --system --unit=multi-user.target
}

run() {
  echo $$ > "$(cat "$box/cgroup")/init.scope/cgroup.procs"
  exec nsenter -t "$(cat "$box/pid")" -m -p -n -i -u -C -r -w \
    env -i HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin "$@"
}

down() {
  [ -s "$box/cgroup" ] || return 0
  cgroup=$(cat "$box/cgroup")
  first=$(pgrep -P "$(cat "$box/outer")" || true)
  [ -z "$first" ] || kill -KILL "$first"  # its PID 1, which ends the namespace
  for _ in $(seq 300); do
    grep -q 'populated 0' "$cgroup/cgroup.events" && break
    sleep 0.1
  done
  find "$cgroup" -depth -type d -exec rmdir {} +
  rm -f "$box"/{pid,outer,cgroup}
}

"$action" "$@"
