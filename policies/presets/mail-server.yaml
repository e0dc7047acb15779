# For a mail server: holds phishing and the surest spam for review, and tags the rest of the spam.
# It refuses no mail. After an edit, run `rubricator policy check` on this file.
version: 1

# shadow: yes                             # for a trial week: only log what would happen
# subject_tag: "[SPAM]"                   # for tagged mail; it breaks DKIM signatures
# trusted_servers: [mx.example.org]       # whose Authentication-Results to believe

# The first rule that matches decides. All the keys under `when` must hold.
rules:
  - name: reports of abuse                # they quote the spam that they report
    when: {recipient: ["postmaster@*", "abuse@*"]}
    action: allow

  # - name: partners                      # needs trusted_servers
  #   when: {sender: ["*@partner.example"], authenticated: yes}
  #   action: allow

  # - name: forged sender                 # needs trusted_servers
  #   when: {dmarc: fail}
  #   action: quarantine

  - name: phishing
    when: {topics: [phishing]}
    action: quarantine

  - name: certain spam
    when: {topics: {any: [spam], min_score: 0.999}}
    action: quarantine                    # `block` would refuse it with a 550

  - name: spam
    when: {channel: mail, topics: [spam]}
    action: tag

default: allow
on_error: tag                             # for what could not be classified

tests:
  - {recipient: ann@example.org, topics: [phishing], expect: quarantine}
  - {recipient: abuse@example.org, topics: [phishing], expect: allow}
  - {recipient: ann@example.org, topics: [], expect: allow}
