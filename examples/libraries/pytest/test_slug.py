"""pytest tests a PHP library through `import php`."""

from pathlib import Path

import php
import pytest
import php.Text as Text

php.require_once(str(Path(__file__).with_name("Slug.php")))


@pytest.fixture
def slug():
    return Text.Slug()


@pytest.mark.parametrize(("title", "expected"), [("Hello, World", "hello-world"), ("  PHP 8.5 ", "php-8-5")])
def test_joins_words(slug, title, expected):
    assert slug.of(title) == expected


def test_takes_a_separator():
    assert Text.Slug(separator="_").of("a b") == "a_b"


def test_lists_words():
    assert Text.Slug.words("Tea & cake").to_list() == ["tea", "cake"]


def test_refuses_a_title_without_words(slug):
    with pytest.raises(php.InvalidArgumentException, match="No words in '!'"):
        slug.of("!")
