"""A camera that a test can spoil, and recipes for a washer of 20 by 10 mm at 20 px a mm."""

import datetime
import time
from functools import cache

import cv2
import ezdxf
import numpy as np
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from helpers import disc, photograph, save

from partsight import DeviceError
from partsight.core.reasons import Reason
from partsight.devices.cameras import Camera

RECIPE = 'job = "compare"\ndrawing = "washer.dxf"\ntolerance_mm = {}\npx_per_mm = 20\n'


@cache
def scene(name):
    """With no noise."""
    if name in ("good", "wide"):
        return photograph(disc(410, 290, 200).difference(disc(410, 290, 100 if name == "good" else 110)), noise=0)
    if name == "blurred":
        return cv2.GaussianBlur(scene("good"), (0, 0), 7)
    return (
        {"empty": 210, "dark": 1, "covered": 90}[name] * np.ones((600, 800), np.uint8)
        if name != "dim"
        else scene("good") // 9
    )


def frame(name, rng):
    return (scene(name) + rng.integers(0, 3, scene(name).shape)).astype(np.uint8)


class Line:
    """What is under the camera. `shows` is a scene, `frozen`, `unplugged` or `hung`."""

    def __init__(self):
        self.shows = "good"
        self.opened = 0
        self.exposures_ms = []

    def __call__(self):
        if self.shows == "unplugged":
            raise DeviceError(Reason("camera-not-found", source="0"))
        self.opened += 1
        return _Camera(self)


class _Camera(Camera):
    def __init__(self, line):
        self.line, self.rng = line, np.random.default_rng(line.opened)

    def grab(self):
        time.sleep(0.01)
        while self.line.shows == "hung":
            time.sleep(0.05)
        if self.line.shows == "unplugged":
            raise OSError("no such device")
        return scene("good") if self.line.shows == "frozen" else frame(self.line.shows, self.rng)

    def set_exposure(self, exposure_ms):
        self.line.exposures_ms.append(exposure_ms)
        return exposure_ms

    def close(self):
        pass


def recipes(folder, station=""):
    """`washer.toml`, and beside it `loose.toml`, which passes the wide bore too."""
    drawing = ezdxf.new(units=4)
    for radius in (10, 5):
        drawing.modelspace().add_circle((0, 0), radius)
    drawing.saveas(folder / "washer.dxf")
    (folder / "loose.toml").write_text(RECIPE.format(1))
    (folder / "washer.toml").write_text(RECIPE.format(0.2) + f"[station]\n{station}")
    return folder / "washer.toml"


def recording(folder, names):
    rng = np.random.default_rng(0)
    for number, name in enumerate(names):
        save(folder / f"frames/{number}.png", frame(name, rng))
    return folder / "frames"


def certificate(folder, name):
    """Self-signed, as OPC UA wants it."""
    key = rsa.generate_private_key(65537, 2048)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    names = x509.SubjectAlternativeName([x509.UniformResourceIdentifier(f"urn:{name}"), x509.DNSName("localhost")])
    signed = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day).add_extension(
        names, False
    )
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.pem").write_bytes(signed.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder.parent / f"{name}-key.pem").write_bytes(private)
    return folder / f"{name}.pem", folder.parent / f"{name}-key.pem"
