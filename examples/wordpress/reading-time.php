<?php
/**
 * Plugin Name: Reading time
 * Description: Says how long each post takes to read. Its hook is written in Python, so it needs Creole.
 */

<?py
import math
import re

WORDS_PER_MINUTE = 200

def add_reading_time(content):
    words = re.findall(r"\w+", wp_strip_all_tags(content))
    minutes = max(1, math.ceil(len(words) / WORDS_PER_MINUTE))
    label = esc_html(f"{len(words)} words, {minutes} min")
    return f'<p class="reading-time">{label}</p>{content}'
?>

add_filter('the_content', 'add_reading_time');
