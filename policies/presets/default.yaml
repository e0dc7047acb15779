# Blocks adult, gambling and phishing pages, and tags spam and phishing mail.
# It refuses no mail. After an edit, run `rubricator policy check` on this file.
version: 1

# contact: the IT desk, it@example.org    # whom the block page tells people to ask
# shadow: yes                             # only log what would happen

# The first rule that matches decides. All the keys under `when` must hold.
rules:
  # - name: our own sites
  #   when: {host: [example.org]}         # and its subdomains
  #   action: allow

  - name: unsafe sites
    when: {channel: web, topics: [adult, gambling, phishing]}
    action: block

  - name: spam and phishing
    when: {channel: mail, topics: [spam, phishing]}
    action: tag

default: allow
on_error: tag                             # for what could not be classified

tests:
  - {topics: [gambling], expect: block}
  - {topics: [], expect: allow}
  - {channel: mail, topics: [spam], expect: tag}
