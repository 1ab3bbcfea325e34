# yaml-language-server: $schema=./upkeel.schema.json
# Check this file with `upkeel config`. docs/configuration.md describes every key.
slack:
  channel: C0123456789 # the channel's ID, not its name

ssh: # a cluster may override any of these
  user: ops # needs passwordless sudo, unless it is root
  identityFile: ~/.ssh/id_ed25519 # left out: the SSH agent
  knownHosts: ~/.ssh/known_hosts # an unknown or changed host key is refused

freezes: # for all clusters; a cluster may add its own
  - { from: 2027-12-20, to: 2028-01-02, zone: Europe/Berlin, reason: Holidays }

paging:
  urlEnv: PAGING_URL # the variable that holds the webhook's URL

groups:
  all: [staging, prod] # `/upgrade all patch` takes these rings in turn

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
    notify: [S0CCCCCCC] # told of failures, besides those who took part
    after: { cluster: staging, soak: 24h } # a version has to have run there first
    windows: # left out: any time after approval
      - { days: [sat, sun], from: "02:00", to: "06:00", zone: Europe/Berlin }
      - { days: mon-thu, from: "22:00", to: "01:00", zone: Europe/Berlin }
    maxUnavailable: 10%
    drainTimeout: 20m
    canary: { soak: 15m }
    pools: # in this order
      - name: general # no labels: the workers in no other pool
      - { name: storage, labels: { example.com/pool: storage }, maxUnavailable: 1 }
    hooks:
      afterNode:
        - name: few errors
          on: bot
          prometheus: https://prometheus.example.com
          query: sum(rate(http_errors_total[5m])) < 1
    nodes:
      gpu-1: { skip: true }
      edge-1: { address: 192.0.2.40, port: 2222 }
