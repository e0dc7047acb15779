# /etc/rubricator/settings.yaml. Every flag of `rubricator serve --help` can be set here.
version: 1
state: /var/lib/rubricator
workers: 2

proxy:
  listen: 127.0.0.1:8080
smtp:
  listen: 127.0.0.1:10025
  # Without a relay, mail goes to /var/lib/rubricator/Maildir.
  # relay: 127.0.0.1:10026
console:
  listen: 127.0.0.1:8090
