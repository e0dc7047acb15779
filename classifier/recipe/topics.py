"""The topics of the shipped model."""

HARMS = ("hate", "violence", "self-harm")
#: Older sources have no such labels, so their silence about these topics proves nothing.
NEWER = ("anonymizers", "ai", "chat", "streaming", "file-sharing", *HARMS)
TOPICS = (
    *("adult", "gambling", "drugs", "alcohol-tobacco", "weapons", "dating", "piracy", "games"),
    *("social", "entertainment", "arts", "sports", "news", "politics", "government", "religion"),
    *("business", "finance", "crypto", "shopping", "jobs", "education", "science", "technology"),
    *("health", "travel", "food", "vehicles", "real-estate", "home", "pets", "fashion"),
    *NEWER,
)
#: Phishing is last, where the signs of mail look for it.
URL_TOPICS = (*TOPICS, "phishing")
#: Topics that administrators block, so that a false one costs more than a missed one.
SENSITIVE = ("adult", "gambling", "drugs", "weapons", "dating", "piracy")
#: What a school may block, at least in lessons, and so what no host is lightly given.
BARRED = (*SENSITIVE, "alcohol-tobacco", "games", "social", *NEWER, "phishing")
#: What the default policy blocks on the web.
BLOCKED = ("adult", "gambling", "phishing")
