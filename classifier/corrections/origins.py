"""Where a document comes from, and where a message leads, in one spelling.

Stored corrections hold these names, so a change here can detach a correction from its documents.
"""

from functools import lru_cache
from urllib.parse import unquote

from rubricator.classifier.document import Document
from rubricator.classifier.reading.mail.addresses import split_address
from rubricator.classifier.reading.urls import host_in, parse_url, unicode_host

#: Hosts that strangers share, and how many folders name one of them. Those that give each tenant
#: a subdomain need no entry, since no two hosts are one site.
_TENANT_FOLDERS = {
    **dict.fromkeys(("medium.com", "telegra.ph", "linktr.ee", "pastebin.com", "github.com"), 1),
    **dict.fromkeys(("gitlab.com", "raw.githubusercontent.com", "facebook.com", "t.me"), 1),
    **dict.fromkeys(("storage.googleapis.com", "s3.amazonaws.com", "forms.gle", "ameblo.jp"), 1),
    **dict.fromkeys(("bit.ly", "t.co", "tinyurl.com", "goo.gl", "ow.ly", "is.gd", "cutt.ly"), 1),
    **dict.fromkeys(("tumblr.com", "res.cloudinary.com", "unpkg.com"), 1),
    **dict.fromkeys(("imgur.com", "cdn.jsdelivr.net"), 2),
    **dict.fromkeys(("sites.google.com", "ipfs.io", "reddit.com", "forms.office.com"), 2),
    **dict.fromkeys(("drive.google.com", "firebasestorage.googleapis.com", "dropbox.com"), 3),
    **dict.fromkeys(("docs.google.com", "script.google.com"), 4),
}
#: A first folder that starts so is somebody's home, on any host.
_HOMES = ("~", "@")


def host_name(host: str) -> str:
    """A parsed URL's host as people write it."""
    return unicode_host(host).lower().removeprefix("www.").rstrip(".")


def site_of(url: str) -> str:
    """The host, followed on a shared one by the tenant's folders."""
    parts = parse_url(url)
    return split_site(parts.host, parts.path)[0]


def split_site(host: str, path: str) -> tuple[str, list[str]]:
    """A parsed URL's site, and the steps of its path below that."""
    host = host_name(host)
    folders = [name for name in unquote(path).lower().split("/") if name]
    is_home = bool(folders) and folders[0].startswith(_HOMES)
    # Each region of S3 has a host whose first folder is a bucket.
    is_bucket = host.startswith(("s3.", "s3-")) and host.endswith(".amazonaws.com")
    depth = _TENANT_FOLDERS.get(host, int(is_home or is_bucket))
    return "/".join([host, *folders[:depth]]), folders[depth:]


@lru_cache(maxsize=1024)
def mailbox_of(address: str) -> str:
    local, domain = split_address(address.strip())
    return f"{local.lower()}@{host_name(host_in(f'http://{domain}'))}" if domain else local.lower()


def origin_of(document: Document) -> str:
    """A page's site or a message's From address; empty if it has none."""
    if document.mail:
        return mailbox_of(document.mail.sender_address)
    return document.url and site_of(document.url)


def leads_of(message: Document) -> set[str]:
    """What a forger must change to gain by a copy: its links, its Reply-To or its attachments.

    That is the sites linked to, other than the sender's own, and the types of the files.
    """
    assert message.mail
    sender = mailbox_of(message.mail.sender_address)
    leads = {host_name(host) for host in set(map(host_in, message.links))}
    if shared := leads.intersection(_TENANT_FOLDERS):
        leads |= {site_of(link) for link in message.links if host_name(host_in(link)) in shared}
        leads -= shared
    leads.update(f".{name.rpartition('.')[2].lower()}" for name in message.mail.attachments)
    leads.add(mailbox_of(message.mail.reply_to))
    return leads - {"", sender, sender.rpartition("@")[2]}
