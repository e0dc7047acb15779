# HTTPS to these hosts and their subdomains is never opened; only the host's name is judged.
# Add your own bank, and any app that refuses the proxy's certificate.
never_decrypt:
  hosts:
    # Banks and payments
    - bankofamerica.com
    - barclays.co.uk
    - bnpparibas.net
    - chase.com
    - citi.com
    - deutsche-bank.de
    - hsbc.com
    - paypal.com
    - revolut.com
    - santander.com
    - stripe.com
    - wellsfargo.com
    - wise.com
    # Help lines: what is said there is private
    - 988lifeline.org
    - childline.org.uk
    - crisistextline.org
    - giveusashout.org
    - kidshelpline.com.au
    - kidshelpphone.ca
    - kooth.com
    - lifeline.org.au
    - nummergegenkummer.de
    - papyrus-uk.org
    - rainn.org
    - samaritans.org
    - telefonseelsorge.de
    - thetrevorproject.org
    # System updates
    - windowsupdate.com
    - update.microsoft.com
    - delivery.mp.microsoft.com
    - mesu.apple.com
    - gdmf.apple.com
    - swscan.apple.com
    - swcdn.apple.com
    - push.apple.com
    - updates.cdn-apple.com
    - android.clients.google.com
    - update.googleapis.com
    - aus5.mozilla.org
    - deb.debian.org
    - security.debian.org
    - archive.ubuntu.com
    - security.ubuntu.com
  # topics: [finance, health]     # also hosts whose name alone suggests these
