# For a home: keeps the children's devices from grown-up sites, and off the web at night.
# Put in their addresses and your time zone, then run `rubricator policy check` on this file.
version: 1

contact: a parent                         # whom the block page tells people to ask
timezone: Europe/London

groups:
  children:
    clients: [192.168.1.128/25]           # give their devices addresses in this range

# The first rule that matches decides. All the keys under `when` must hold.
rules:
  - name: unsafe for children
    when: {channel: web, group: children, topics: [adult, gambling, piracy, phishing]}
    action: block

  - name: looking for help                # no rule below may stand in its way
    when: {channel: web, group: children, topics: [self-harm]}
    action: allow

  - name: not for children                # lessons, news and advice on these do not get the topic
    when:
      channel: web
      group: children
      topics: [anonymizers, dating, drugs, alcohol-tobacco, weapons, hate, violence]
    action: block

  - name: help lines and health advice    # also at night
    when: {channel: web, group: children, topics: [health]}
    action: allow

  - name: chat with strangers             # also WhatsApp and Discord: allow yours above, by `host`
    when:
      channel: web
      group: children
      topics: {any: [chat], none: [education]}
    action: block

  - name: bedtime
    when:
      channel: web
      group: children
      schedule:                           # a night belongs to the day on which it starts
        - {days: sun-thu, from: "21:00", to: "07:00"}
        - {days: fri-sat, from: "22:30", to: "07:00"}
    action: block
    message: Time for bed. The web is back in the morning.

  - name: phishing sites
    when: {channel: web, topics: [phishing]}
    action: block

  - name: spam and phishing
    when: {channel: mail, topics: [spam, phishing]}
    action: tag

default: allow
on_error: tag                             # for what could not be classified

tests:
  - {client: 192.168.1.130, topics: [games], time: 2027-03-01 17:00, expect: allow}
  - {client: 192.168.1.130, topics: [games], time: 2027-03-02 01:00, expect: block}
  - {client: 192.168.1.130, topics: [health], time: 2027-03-02 01:00, expect: allow}
  - {client: 192.168.1.130, topics: [self-harm], time: 2027-03-02 01:00, expect: allow}
  - {client: 192.168.1.130, topics: [drugs, health], time: 2027-03-01 17:00, expect: block}
  - {client: 192.168.1.130, topics: [gambling], time: 2027-03-01 17:00, expect: block}
  - {client: 192.168.1.10, topics: [gambling], expect: allow}
