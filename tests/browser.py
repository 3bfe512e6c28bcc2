"""Opens a page in headless Chromium, and says what the browser made of it."""

import html
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")

# The page under test lies in a frame, so that it stays as it was written. A canvas gives the decoded pixels.
OBSERVER = """<!DOCTYPE html><meta charset=utf-8><pre></pre><script>
function pixels(image) {
    const [width, height] = [image.naturalWidth, image.naturalHeight];
    if (!width) return null;
    const context = new OffscreenCanvas(width, height).getContext("2d");
    context.drawImage(image, 0, 0);
    return {width, height, rgba: [...context.getImageData(0, 0, width, height).data]};
}
function observe(page) {
    const all = selector => [...page.querySelectorAll(selector)];
    document.querySelector("pre").textContent = JSON.stringify({
        title: page.title,
        text: page.body.innerText,
        tags: all("*").map(element => element.localName),
        attributes: all("*").flatMap(element => [...element.attributes].map(({name, value}) => [name, value])),
        style: all("style").map(element => element.textContent).join(""),
        images: all("img").map(pixels),
        overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    });
}
</script><iframe width=800 src="URL" onload="observe(this.contentDocument)"></iframe>"""

# Containers lack what the sandbox needs. No host name resolves, so the browser itself stays off the network.
FLAGS = [
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--allow-file-access-from-files"),
    *("--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"),
]


def open_page(path):
    """The object that observe() above makes, as a dictionary."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        observer = Path(folder) / "observer.html"
        observer.write_text(OBSERVER.replace("URL", Path(path).as_uri()))
        command = ["chromium", *FLAGS, f"--user-data-dir={folder}", "--dump-dom", observer.as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=False)
    found = re.search("<pre>(.+?)</pre>", done.stdout, re.S)
    assert found, done.stderr
    return json.loads(html.unescape(found[1]))
