"""Topics that follow from what a page declares itself to be, whatever its words are about."""

from rubricator.classifier.document import Document
from rubricator.classifier.model.declared.impostors import impersonated_brand
from rubricator.classifier.result import Evidence

#: In log-odds, as all evidence is.
_CERTAIN = 20.0


def declared_topics(page: Document) -> dict[str, Evidence]:
    found = {}
    if page.adult_label:
        found["adult"] = Evidence("sign", f"labelled for adults: {page.adult_label}", _CERTAIN)
    if page.asks_password and (brand := impersonated_brand(page)):
        text = f"password form in the name of {brand}, on another's site"
        found["phishing"] = Evidence("sign", text, _CERTAIN)
    return found
