# For an office: blocks what is unsafe or unlawful, holds phishing mail and tags spam.
# Put in your own domain, then run `rubricator policy check` on this file.
version: 1

contact: the IT desk                      # whom the block page tells people to ask
# shadow: yes                             # for a trial week: only log what would happen
# trusted_servers: [mx.example.org]       # whose Authentication-Results to believe

# The first rule that matches decides. All the keys under `when` must hold.
rules:
  - name: our own sites
    when: {host: [example.org]}           # and its subdomains
    action: allow

  # - name: partners                      # needs trusted_servers
  #   when: {sender: ["*@partner.example"], authenticated: yes}
  #   action: allow

  - name: phishing sites
    when: {channel: web, topics: [phishing]}
    action: block
    message: This site may be after your password. Tell the IT desk if you entered it.

  - name: not for work
    when: {channel: web, topics: [adult, gambling, piracy]}
    action: block

  - name: hate, gore and ways round the filter
    when:
      channel: web
      topics: {any: [hate, violence, anonymizers], none: [self-harm]}    # never in the way of help
    action: block

  - name: phishing mail
    when: {channel: mail, topics: [phishing]}
    action: quarantine

  - name: spam
    when: {channel: mail, topics: [spam]}
    action: tag

  - name: games at work
    when: {channel: web, topics: [games]}
    action: block
    shadow: yes                           # only logs; remove this line to enforce it

  # - name: where documents can leave     # allow the services that you pay for above, by `host`
  #   when: {channel: web, topics: [ai, file-sharing]}
  #   action: block

default: allow
on_error: tag                             # for what could not be classified

tests:
  - {topics: [gambling], expect: block}
  - {topics: [anonymizers], expect: block}
  - {topics: [self-harm, violence], expect: allow}
  - {url: "https://intranet.example.org/", topics: [gambling], expect: allow}
  - {channel: mail, topics: [phishing], expect: quarantine}
  - {channel: mail, topics: [business], expect: allow}
