"""Debian's Postfix, Exim and Dovecot on loopback, set up with the snippets in deploy/."""

import os
import pwd
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.programs import free_port, require, require_root, running

DEPLOY = Path(__file__).parents[2] / "deploy"

_POSTFIX_MAIN = """\
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/log
maillog_file_prefixes = {folder}
myhostname = postfix.example.org
myorigin = example.org
mydestination =
alias_maps =
local_header_rewrite_clients =
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
relayhost = [127.0.0.1]:{relay}
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
in_flow_delay = 0
"""
_POSTFIX_MASTER = """\
smtp inet n - n - - smtpd
pickup unix n - n 60 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
flush unix n - n 1000? 0 flush
proxymap unix - - n - - proxymap
smtp unix - - n - - smtp
showq unix n - n - - showq
error unix - - n - - error
retry unix - - n - - error
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""
_EXIM = """\
exim_path = {program}
primary_hostname = exim.example.org
spool_directory = {folder}/spool
log_file_path = {folder}/spool/%slog
local_interfaces = 127.0.0.1
keep_environment =
deliver_drop_privilege = true
tls_advertise_hosts =
acl_smtp_rcpt = accept
acl_smtp_data = data
{main}
begin acl
data:
{acl}
  accept
begin routers
onward:
  driver = manualroute
  route_list = * 127.0.0.1::{relay}
  self = send
  transport = onward
begin transports
onward:
  driver = smtp
  hosts_try_fastopen =
"""
_DOVECOT = """\
protocols = lmtp
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
ssl = no
mail_location = maildir:{folder}/mail/%n
mail_uid = nobody
mail_gid = nogroup
passdb {{
  driver = passwd-file
  args = {folder}/users
}}
userdb {{
  driver = passwd-file
  args = {folder}/users
}}
service lmtp {{
  inet_listener lmtp {{
    address = 127.0.0.1
    port = {port}
  }}
}}
"""


@dataclass
class MailServer:
    port: int
    pid: int
    folder: Path

    def postfix(self, program, *arguments, input=b""):
        environment = os.environ | {"MAIL_CONFIG": str(self.folder)}
        command = [require(program), *arguments]
        done = subprocess.run(
            command, input=input, env=environment, capture_output=True, check=True
        )
        return done.stdout.decode()


def _snippet(name, ports):
    text = (DEPLOY / name).read_text()
    return re.sub(r"\b\d{4,5}\b", lambda port: str(ports.get(int(port[0]), port[0])), text)


@contextmanager
def _public_folder():
    """The servers drop their privileges, and could not enter pytest's own folders."""
    require_root()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def _running(command, port, folder):
    with running(command, port, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        yield MailServer(port, process.pid, folder)


@contextmanager
def postfix(snippets, ports, relay):
    """`ports` has one to use for each port in the snippets. All mail goes on to port `relay`."""
    program = require("postfix")
    with _public_folder() as folder:
        port = free_port()
        files = {"main.cf": _POSTFIX_MAIN.format(folder=folder, relay=relay)}
        files["master.cf"] = _POSTFIX_MASTER
        for name in snippets:
            text = _snippet(f"postfix/{name}", ports)
            if "\nsmtp inet" in text:
                files["master.cf"] = files["master.cf"].partition("\n")[2]
            files[name.partition(".")[2]] += text
        for name, text in files.items():
            (folder / name).write_text(re.sub("(?m)^smtp inet", f"127.0.0.1:{port} inet", text))
            # Postfix waits for a file that has only just been written to settle.
            os.utime(folder / name, (0, 0))
        (folder / "queue").mkdir()
        subprocess.run([program, "-c", folder, "check"], check=True, capture_output=True)
        with _running(["/usr/lib/postfix/sbin/master", "-c", folder, "-d"], port, folder) as server:
            yield server


@contextmanager
def exim(ports, relay):
    program = require("exim4")
    with _public_folder() as folder:
        port = free_port()
        main, acl = (_snippet(f"exim/{name}.conf", ports) for name in ("main", "data-acl"))
        settings = _EXIM.format(program=program, folder=folder, main=main, acl=acl, relay=relay)
        (folder / "exim.conf").write_text(settings)
        (folder / "spool").mkdir()
        shutil.chown(folder / "spool", pwd.getpwnam("Debian-exim").pw_uid)
        command = [program, "-C", folder / "exim.conf", "-bdf", "-oX", str(port)]
        with _running(command, port, folder) as server:
            yield server


@contextmanager
def dovecot(users):
    """An LMTP server. Each user's Maildir is mail/NAME in its folder."""
    program = require("dovecot")
    with _public_folder() as folder:
        port = free_port()
        (folder / "dovecot.conf").write_text(_DOVECOT.format(folder=folder, port=port))
        (folder / "users").write_text("".join(f"{user}:::::{folder}/mail::\n" for user in users))
        (folder / "mail").mkdir()
        shutil.chown(folder / "mail", "nobody")
        with _running([program, "-F", "-c", folder / "dovecot.conf"], port, folder) as server:
            yield server
