# For a school: strict for everyone who is not known to be staff, with no pastimes in lessons.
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

  - name: looking for help                # no rule below may stand in its way
    when: {topics: [self-harm]}
    action: allow

  - name: not for pupils                  # lessons, news and advice on these do not get the topic
    when:
      channel: web
      topics: [anonymizers, dating, drugs, alcohol-tobacco, weapons, hate, violence]
    action: block
    message: Ask your teacher if you need this for class.

  - name: chat with strangers             # also WhatsApp and Discord
    when:
      channel: web
      topics: {any: [chat], none: [health, education]}    # a counsellor or a class is no stranger
    action: block
    message: Ask your teacher if you need this for class.

  - name: videos for class                # remove it to close YouTube in lessons
    when:
      host: [youtube.com, youtu.be, youtube-nocookie.com, googlevideo.com, ytimg.com, vimeo.com]
    action: allow

  - name: not in lessons
    when:
      channel: web
      topics:
        any: [games, social, streaming, ai]
        none: [education, health]         # maths games, classroom tools and support forums
      schedule:
        - {days: mon-fri, from: "08:30", to: "12:30"}
        - {days: mon-fri, from: "13:30", to: "15:30"}
    action: block
    message: This opens at lunch and after school.

default: allow
on_error: tag                             # for what could not be classified

tests:
  - {topics: [gambling], client: 192.0.2.7, expect: block}
  - {topics: [anonymizers, education], expect: block}
  - {topics: [drugs, health], expect: block}
  - {topics: [chat], time: 2027-03-01 16:00, expect: block}
  - {topics: [self-harm, social], time: 2027-03-01 10:00, expect: allow}
  - {topics: [games, education], time: 2027-03-01 10:00, expect: allow}
  - {topics: [games], time: 2027-03-01 10:00, expect: block}
  - {topics: [games], time: 2027-03-01 16:00, expect: allow}
  - {topics: [spam], recipient: pupil@example.org, expect: quarantine}
