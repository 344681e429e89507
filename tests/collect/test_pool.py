"""What a participant pool needs: an intro, codes in links, a finish text and HTTPS."""

import csv
import re
import shutil
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from collect.browsing import button, heading, type_code, wait_for_photo
from playwright.sync_api import expect

from sklearn_blbp._collect.intro import read_intro

MANUAL = Path(__file__).parents[2] / "docs" / "collecting.rst"
FINISH = "Your code is <C0DE>: https://pool.example/done?cc=C0DE."


@pytest.fixture
def intro(tmp_path):
    path = tmp_path / "intro.txt"
    path.write_bytes(
        "\ufeffTaking part is <b>voluntary.\r\n\r\nMerci, Zoë\r\n".encode()
    )
    return path


@pytest.fixture
def went_on(output):
    def read():
        with Path(f"{output}.intro.csv").open(encoding="utf-8", newline="") as file:
            return [row["rater"] for row in csv.DictReader(file)]

    return read


def test_a_participant_from_a_pool(start_server, visit, intro, went_on, rows):
    options = "--intro", intro, "--code-parameter", "PID", "--finish", FINISH
    link = start_server(*options, "--per-rater", 1).link
    for query in ("", "?PID=", "?PID={{%PID%}}", f"?PID={'x' * 65}"):
        expect(heading(visit(link + query))).to_have_text("This link cannot be used")

    page = visit(f"{link[:-1]}?STUDY=1&PID=5f3a")
    expect(page.locator("#intro")).to_contain_text("is <b>voluntary. Merci, Zoë")
    button(page, "Continue").click()
    expect(heading(page)).to_have_text("New rater: 5f3a")
    assert went_on() == ["5f3a"]
    page.reload()
    expect(heading(page)).to_have_text("New rater: 5f3a")
    button(page, "Continue").click()
    wait_for_photo(page, 1)
    expect(page.locator("[data-leaves]:visible")).to_have_count(0)
    button(page, 5).click()
    expect(page.locator("#finish-text")).to_have_text(FINISH)
    address = "https://pool.example/done?cc=C0DE"
    expect(page.get_by_role("link")).to_have_attribute("href", address)
    assert [row["rater"] for row in rows()] == went_on() == ["5f3a"]


def test_each_person_at_one_computer_reads_the_intro(
    start_server, visit, intro, went_on
):
    page = visit(start_server("--intro", intro, "--per-rater", 1).link)
    for code in ("ann", "=bob"):
        expect(heading(page)).to_have_text("Before you start")
        button(page, "Continue").click()
        type_code(page, code)
        for name in ("Continue", 5, "Start with another code"):
            button(page, name).click()
    assert went_on() == ["ann", "'=bob"]


def test_nobody_rates_before_the_intro_and_a_new_text_is_shown(open_study, went_on):
    def go_on(study):
        version = study.post("study", None).json["intro_version"]
        study.post("greet", "ann", intro_read=version)

    study = open_study(intro="First")
    study.post("greet", "bob", intro_read="another version")
    go_on(study)
    assert not study.view("bob")["steps"]
    assert not study.answer("bob", 5, study.view("ann")["steps"][0]).json["accepted"]
    assert open_study().answer("ann", 5).json["accepted"]
    study = open_study(intro="Second")
    assert study.view("ann")["needs_intro"]
    go_on(study)
    assert study.view("ann")["steps"]
    assert went_on() == ["ann", "ann"]


@pytest.mark.parametrize("content", [b" \n", b"PK\3\4\0", b"a" * 100_001], ids=len)
def test_an_intro_that_is_no_text_is_refused(intro, content):
    intro.write_bytes(content)
    with pytest.raises(ValueError, match=r"--intro .*intro\.txt"):
        read_intro(intro)


def test_only_a_rater_who_has_finished_gets_the_finish_text(open_study):
    study = open_study(finish=FINISH, traits=["kind", "old"], per_rater=1)
    early = [
        study.get(""),
        study.post("study", "ann"),
        study.post("greet", "ann", intro_read=None),
        study.answer("ann", 5),
    ]
    assert not any("C0DE" in reply.text for reply in early)
    assert study.answer("ann", 5).json["finish"] == FINISH
    assert not study.view("bob")["finish"]


def test_shuffled_traits_have_an_order_per_rater_that_lasts(open_study, rows):
    study = open_study(traits=["a", "b", "c"], shuffle_traits=True, per_rater=1)
    firsts = {code: study.view(code)["trait"] for code in map(str, range(150))}
    assert min(Counter(firsts.values())[trait] for trait in "abc") > 20
    study = open_study()
    assert firsts == {code: study.view(code)["trait"] for code in firsts}
    study.finish("1")
    assert sorted(row["trait"] for row in rows()) == ["a", "b", "c"]
    assert len({row["image"] for row in rows()}) == 1


@pytest.fixture
def start_proxy(tmp_path):
    """Put nginx with HTTPS before a link, and return the link through nginx."""
    if not (shutil.which("nginx") and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not on PATH")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True)
    processes = []

    def start(link, location):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (tmp_path / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid pid; error_log stderr; events {{}}
            http {{
                access_log off; {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{
                    listen 127.0.0.1:{port} ssl;
                    ssl_certificate cert; ssl_certificate_key key;
                    {location.replace("127.0.0.1:8000", urlsplit(link).netloc)}
                }}
            }}""")
        processes.append(
            subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf"])
        )
        while not (tmp_path / "pid").exists():
            assert processes[-1].poll() is None
            time.sleep(0.02)
        return f"https://study.test:{port}/faces{urlsplit(link).path}"

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize("recipe", ["the manual's", "the shortest"])
def test_behind_an_https_proxy(start_server, start_proxy, enter, scores, recipe):
    location = "location /faces/ { proxy_pass http://127.0.0.1:8000/; }"
    if recipe == "the manual's":
        location = re.search(
            r"location /faces/ {.*?}", MANUAL.read_text("utf-8"), re.S
        )[0]
    server = start_server()
    page = enter(f"{start_proxy(server.link, location)},", ignore_https_errors=True)
    button(page, 5).click()
    wait_for_photo(page, 2)
    assert scores() == ["5"]
    server.kill()
    button(page, 6).click()
    expect(page.get_by_role("alertdialog")).to_contain_text("cannot be reached")


def test_a_host_name_with_an_underscore(start_server, enter, scores):
    page = enter(start_server().link.replace("127.0.0.1", "lab_pc.test"))
    button(page, 5).click()
    wait_for_photo(page, 2)
    assert scores() == ["5"]
