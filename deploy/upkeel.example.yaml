# Check this file with `upkeel config`. docs/configuration.md describes every key.
slack:
  channel: C0123456789 # the channel's ID, not its name

ssh: # a cluster may override any of these
  user: ops # needs passwordless sudo, unless it is root
  identityFile: ~/.ssh/id_ed25519 # left out: the SSH agent
  knownHosts: ~/.ssh/known_hosts # an unknown or changed host key is refused

clusters:
  # The least that a cluster needs.
  staging:
    hosts: [192.0.2.21] # any control-plane nodes; the others are discovered
    approvers: [U0AAAAAAA, U0BBBBBBB]

  prod:
    hosts: [192.0.2.11, 192.0.2.12, "192.0.2.13:2222"]
    ssh:
      jump: ops@bastion.example.com
    approvers: [U0AAAAAAA, S0CCCCCCC] # users and user groups
    approvals: 2 # people other than the requester
    requesters: [S0DDDDDDD] # left out: anyone who types in the channel
    windows: # left out: any time after approval
      - { days: [sat, sun], from: "02:00", to: "06:00", zone: Europe/Berlin }
      - { days: mon-thu, from: "22:00", to: "01:00", zone: Europe/Berlin }
    maxUnavailable: 10%
    drainTimeout: 20m
    nodes:
      gpu-1: { skip: true }
      edge-1: { address: 192.0.2.40, port: 2222 }
