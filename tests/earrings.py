"""A ruby drop, drawn under Hopper's ear."""

import cv2
import numpy as np

from tests import photos

HOOK = np.array([354, 258])


def draw_earring():
    pixels = photos.hopper()
    cv2.line(pixels, HOOK, HOOK + [0, 14], (215, 215, 200), 2, cv2.LINE_AA)
    cv2.ellipse(pixels, HOOK + [0, 30], (7, 16), 0, 0, 360, (130, 10, 25), -1, cv2.LINE_AA)
    cv2.circle(pixels, HOOK + [-2, 24], 1, (255, 235, 235), -1, cv2.LINE_AA)
    return pixels


def find_ruby(pixels):
    """The places (x, y) of the drop's pixels. The flag on the left is red too."""
    red, green, blue = np.moveaxis(pixels.astype(int), -1, 0)
    places = np.argwhere((red > 4 * green) & (red > 100) & (blue > green))[:, ::-1]
    return places[(places[:, 0] > 260) & (places[:, 1] > 230) & (places[:, 1] < 350)]
