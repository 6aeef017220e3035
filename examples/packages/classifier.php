<?php
// Trains a model on PHP's arrays, and uses it.
declare(py_lists=1);

use Python\sklearn\feature_extraction\text\CountVectorizer;
use Python\sklearn\naive_bayes\MultinomialNB;
use function Python\sklearn\pipeline\make_pipeline;

// Made-up messages, each with its team.
$teams = [
    'my card was charged twice' => 'billing',
    'please refund the last invoice' => 'billing',
    'the invoice shows the wrong price' => 'billing',
    'the parcel has not arrived' => 'shipping',
    'where is my parcel now' => 'shipping',
    'the courier left it at the wrong address' => 'shipping',
];
$words = new CountVectorizer(analyzer: fn (string $text): array => str_word_count(strtolower($text), 1));
$model = make_pipeline($words, new MultinomialNB())->fit(array_keys($teams), array_values($teams));

$messages = ['Refund my card', 'The courier lost my parcel'];
$chances = $model->predict_proba($messages)->max(axis: 1);
foreach ($model->predict($messages) as $index => $team) {
    printf("%s: %s (%.0f%%)\n", $messages[$index], $team, 100 * $chances[$index]);
}
