"""A real MediaWiki on loopback: Debian's package, on SQLite and PHP's built-in server."""

import os
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

from support import needs

HOME = Path("/usr/share/mediawiki")

# Disambiguator is not in the package, so a hook sets its page property. /bare/api.php is the
# same wiki without TextExtracts.
_SETTINGS = """
$wgServer = 'http://' . ($_SERVER['HTTP_HOST'] ?? '127.0.0.1');
$wgCacheDirectory = __DIR__;
$wgJobRunRate = 0;
if (!str_starts_with($_SERVER['REQUEST_URI'] ?? '', '/bare/')) wfLoadExtension('TextExtracts');
$wgHooks['ParserAfterParse'][] = function ($parser, $text) {
    if (str_contains($text, 'may be:')) $parser->getOutput()->setPageProperty('disambiguation', '');
};
"""


@contextmanager
def serve(folder, pages):
    """Gives the site's address. `pages` maps titles to wikitext."""
    php = needs.program("php")
    if not HOME.is_dir():
        needs.absent("the mediawiki package is not installed")
    settings = folder / "LocalSettings.php"
    env = os.environ | {"MW_CONFIG_FILE": str(settings)}

    def maintain(script, *args, stdin=""):
        command = [php, HOME / "maintenance" / script, *args]
        done = subprocess.run(command, env=env, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    places = ["--dbpath", folder, "--confpath", folder, "--scriptpath", ""]
    account = ["--pass", "a-long-test-password", "Wiki", "Admin"]
    maintain("install.php", "--dbtype", "sqlite", "--skins", "Vector", *places, *account)
    settings.write_text(settings.read_text() + _SETTINGS)
    maintain("importDump.php", stdin=_dump(pages))

    for script in ("w/api.php", "bare/api.php"):
        (entry := folder / "site" / script).parent.mkdir(parents=True)
        entry.write_text(f"<?php chdir('{HOME}'); require '{HOME}/api.php';")
    with (log := folder / "server.log").open("w") as output:
        command = [php, "-S", "127.0.0.1:0", "-t", folder / "site"]
        server = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    try:
        while not (address := re.search(r"http://127\.0\.0\.1:\d+(?=\))", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.01)
        yield address[0]
    finally:
        server.kill()
        server.wait()


def _dump(pages):
    entries = "".join(
        f"<page><title>{escape(title)}</title><revision><contributor><username>Admin</username>"
        f"</contributor><text>{escape(text)}</text></revision></page>"
        for title, text in pages.items()
    )
    return f"<mediawiki>{entries}</mediawiki>"
