set -eu

# Writes and enables the unit of a program that is restarted whenever it ends.
add_service() {
  printf '[Service]\nExecStart=%s\nRestart=always\nStartLimitInterval=0\nRestartSec=10\n\n[Install]\nWantedBy=multi-user.target\n' \
    "$2" >"/etc/systemd/system/$1.service"
  systemctl daemon-reload
  systemctl enable --quiet "$1"
}
