"""Pickles from release 0.1.0 look for these two classes here."""

from lsmachines._numeric.moments import Moments, RootMoments

__all__ = ["Moments", "RootMoments"]
