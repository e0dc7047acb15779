# For a school: strict for everyone who is not known to be staff, with no games in lessons.
# Put in your own networks, domain and time zone, then run `rubricator policy check` on this file.
version: 1

contact: your teacher or the IT desk      # whom the block page tells people to ask
timezone: Europe/London
# shadow: yes                             # for a trial week: only log what would happen

groups:
  staff:                                  # any one entry suffices
    clients: [192.0.2.0/24]
    recipients: ["*@staff.example.org"]
    # users: [head, "teacher-*"]          # proxy logins

# lists:
#   adult sites: {path: ut1/adult, topic: adult}    # a UT1 folder, a hosts file or plain domains

# The first rule that matches decides. All the keys under `when` must hold.
rules:
  - name: our own sites
    when: {host: [example.org]}           # and its subdomains
    action: allow

  - name: unsafe sites
    when: {channel: web, topics: [adult, gambling, phishing, piracy]}
    action: block

  - name: spam for staff
    when: {channel: mail, group: staff, topics: [spam, phishing]}
    action: tag

  - name: staff
    when: {group: staff}
    action: allow

  - name: unsafe mail for pupils
    when: {topics: [spam, phishing, adult, gambling]}
    action: quarantine                    # applies to mail only

  - name: not for pupils
    when:
      channel: web
      topics:
        any: [drugs, alcohol-tobacco, weapons, dating]
        none: [health, education, news]   # but they may read about these things
    action: block
    message: Ask your teacher if you need this for class.

  - name: not in lessons
    when:
      channel: web
      topics: [games, social]
      schedule:
        - {days: mon-fri, from: "08:30", to: "12:30"}
        - {days: mon-fri, from: "13:30", to: "15:30"}
    action: block
    message: This opens at lunch and after school.

default: allow
on_error: tag                             # for what could not be classified

tests:
  - {topics: [gambling], client: 192.0.2.7, expect: block}
  - {topics: [drugs], expect: block}
  - {topics: [drugs, health], expect: allow}
  - {topics: [games], time: 2027-03-01 10:00, expect: block}
  - {topics: [games], time: 2027-03-01 16:00, expect: allow}
  - {topics: [spam], recipient: pupil@example.org, expect: quarantine}
