"""Hand the requirements and console scripts in settings.ini to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

config = ConfigParser()
config.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
settings = {key: value.split() for key, value in config["DEFAULT"].items()}

setup(
    install_requires=settings["requirements"],
    extras_require={
        key.removesuffix("_requirements"): value for key, value in settings.items() if key.endswith("_requirements")
    },
    entry_points={"console_scripts": settings["console_scripts"]},
)
