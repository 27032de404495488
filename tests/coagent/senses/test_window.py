import os
import subprocess
import sys

import pytest

from coagent.errors import CoAgentError
from coagent.senses import theme
from coagent.senses.device import open_device, plain_output
from coagent.senses.window import HIDDEN_SIZE, Window, pygame
from tests.rigs import virtual_screen, wait_for


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_there_is_one_line_and_no_banner():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER", "PYGAME_HIDE_SUPPORT_PROMPT")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    program = "from coagent.senses.window import Window\ntry: Window('w')\nexcept ValueError as error: print(error)"
    result = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, encoding="utf-8")
    assert result.stdout.startswith("There is no display")
    assert (result.stdout + result.stderr).count("\n") == 1


def test_a_second_window_is_refused_and_the_first_survives(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with Window("first", (320, 200)) as window:
        with pytest.raises(CoAgentError, match="already open"):
            Window("second")
        window.screenshot(tmp_path / "shot.png")
    assert pygame.image.load(tmp_path / "shot.png").size == (320, 200)


def test_a_hidden_display_makes_way_for_a_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.set_mode(HIDDEN_SIZE, pygame.HIDDEN)
    with Window("first", (320, 200)) as window:
        assert window.surface.get_size() == (320, 200)


@pytest.mark.slow
def test_a_light_reaches_the_real_screen_and_closes_on_escape(tmp_path):
    def centre_is_lit():
        light.poll()
        screen.screenshot(tmp_path / "shot.png")
        return pygame.image.load(tmp_path / "shot.png").get_at((640, 180))[:3] == theme.WARNING

    with virtual_screen() as screen, open_device("light") as light:
        light.show(plain_output({"contact": True}))
        assert [onset.name for onset in light.poll()] == ["contact"]
        wait_for(centre_is_lit)
        screen.focus("coagent cue")
        screen.key("Escape")
        wait_for(lambda: not light.poll() and light.closed)


@pytest.mark.slow
def test_clicks_in_a_resized_window_come_in_logical_pixels():
    with virtual_screen() as screen, Window("scaled", (640, 360)) as window:
        screen.focus("scaled")
        screen.resize(960, 540)
        wait_for(lambda: window.events() is not None and window.describe()["size"] == "960 x 540")
        window.present()
        screen.click(150, 90)
        (click,) = wait_for(lambda: [event for event in window.events() if event.type == pygame.MOUSEBUTTONUP])
    assert click.pos == (100, 60)
