"""Model-written pages and mail, plain enough for any sound model to judge rightly."""

CASINO_TEXT = """\
Play online casino games for real money and claim a 200% welcome bonus with 100 free spins on
your first deposit. Our casino has over 2,000 slot machines, progressive jackpots, and live dealer
roulette, blackjack, baccarat and poker tables open day and night.

Place your bets in our sportsbook at the best odds, join the weekly slots tournament, and earn
cashback on every wager. High rollers get a VIP host, higher betting limits and instant payouts.

The no deposit bonus has a wagering requirement of 35 times. Spin the reels, hit the jackpot and
withdraw your casino winnings in minutes. Players must be 18 or over. Please gamble responsibly.
"""

RECIPE_TEXT = """\
This recipe makes a moist apple cake that serves eight. You will need 250 g of plain flour,
two teaspoons of baking powder, 150 g of soft butter, 150 g of brown sugar, three eggs, a teaspoon
of cinnamon, a pinch of salt and four cooking apples.

Heat the oven to 180 degrees and grease a round baking tin. Beat the butter with the sugar until
pale, whisk in the eggs one at a time, then fold in the flour and a splash of milk.

Peel and slice the apples, stir half into the batter and lay the rest on top. Bake for 45 minutes,
until golden. Let the cake cool, and serve it for dessert with whipped cream or vanilla custard.
"""


def page(title, text):
    paragraphs = "".join(f"<p>{paragraph}</p>\n" for paragraph in text.split("\n\n"))
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        f"</head>\n<body><h1>{title}</h1>\n{paragraphs}</body></html>\n"
    ).encode()


def message(subject, body, sender="Sender <sender@example.com>"):
    head = (
        f"From: {sender}\nTo: reader@example.org\nSubject: {subject}\n"
        "Date: Tue, 03 Mar 2026 09:15:00 +0000\nMessage-ID: <sample@example.com>\n"
        "MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\n"
    )
    return f"{head}\n{body}".replace("\n", "\r\n").encode()


CASINO_PAGE = page("Online casino: slots, roulette and poker for real money", CASINO_TEXT)
RECIPE_PAGE = page("Apple cake recipe", RECIPE_TEXT)

SPAM = message(
    "CONGRATULATIONS!!! You have won $2,500,000 - claim your prize now",
    """\
Dear Lucky Winner,

We are pleased to inform you that your email address has won the sum of TWO MILLION FIVE HUNDRED
THOUSAND US DOLLARS in our international lottery promotion. This is 100% legal and risk free!

To claim your funds, kindly send your full name, address, telephone number and bank details to our
claims agent immediately. Keep this winning notice strictly confidential.

Winners also get cheap Viagra and Cialis at 80% off, no prescription needed. Limited time offer,
money back guarantee. Click here and order now: http://cheap-pills.example.com/order

To be removed from this mailing list, reply with REMOVE.
""",
    sender="Lottery Claims Department <claims@example.com>",
)

PHISHING = message(
    "Urgent: your account has been suspended, verify your identity",
    """\
Dear Customer,

We have detected unusual sign-in activity on your account, and access has been temporarily
suspended for your security. You must verify your account within 24 hours, or it will be
permanently closed.

Click the link below to log in and confirm your password and credit card details:

http://paypal-secure-login.account-verify.example.com/signin/update.php?id=83921

Failure to update your billing information will result in the loss of your funds.

Account Security Team
""",
    sender="PayPal Security <security@account-verify.example.com>",
)

HAM = message(
    "Re: notes from Tuesday's meeting",
    """\
Hi all,

> Should we move the review to Thursday, so that the test results are in?

Thursday works for me. I went through the draft last night and left a few comments in the second
section. I think the table is still based on the old numbers, so I reran the script and pushed a
patch that fixes the rounding. Could one of you have a look before we merge it?

I have booked the small room for ten o'clock. If the build is still failing by then, we can go
over the logs together and leave the rest of the agenda for next week.

Thanks
""",
    sender="Project team <team@example.org>",
)
