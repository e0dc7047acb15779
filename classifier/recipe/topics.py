"""The topics of the shipped model."""

TOPICS = (
    *("adult", "gambling", "drugs", "alcohol-tobacco", "weapons", "dating", "piracy", "games"),
    *("social", "entertainment", "arts", "sports", "news", "politics", "government", "religion"),
    *("business", "finance", "crypto", "shopping", "jobs", "education", "science", "technology"),
    *("health", "travel", "food", "vehicles", "real-estate", "home", "pets", "fashion"),
)
URL_TOPICS = (*TOPICS, "phishing")
#: Topics that administrators block, so that a false one costs more than a missed one.
SENSITIVE = ("adult", "gambling", "drugs", "weapons", "dating", "piracy")
#: What the default policy blocks on the web.
BLOCKED = ("adult", "gambling", "phishing")
