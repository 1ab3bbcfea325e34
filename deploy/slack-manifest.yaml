# Paste this into https://api.slack.com/apps → Create New App → From a manifest. docs/slack.md has the other steps.
display_information:
  name: upkeel
  description: Upgrades self-managed Kubernetes clusters, with a plan, an approval and a way back
features:
  bot_user:
    display_name: upkeel
  slash_commands:
    - command: /upgrade # the same as slack.command in upkeel.yaml
      description: Upgrade a Kubernetes cluster
      usage_hint: "prod 1.30 [reason] | plan | status | windows | window | freeze | history | help"
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands
      - chat:write # cards, threads and private answers
      - files:write # the full log of a failure, and the change record of a finished run
      - usergroups:read # approvers and requesters that are user groups
      - users:read # names for the audit, and the time zone of whoever types a time
      - channels:history # to find its own posts after a lost reply, and to notice a deleted card
      - groups:history # the same in a private channel
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
