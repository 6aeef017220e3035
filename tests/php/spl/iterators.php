<?php
require __DIR__ . '/../show.inc';

$tree = new RecursiveArrayIterator(['a' => 1, 'b' => ['c' => 2, 'd' => ['e' => 3]]]);
show(array_keys(iterator_to_array(new RecursiveIteratorIterator($tree, RecursiveIteratorIterator::CHILD_FIRST))));
$odd = new CallbackFilterIterator(new InfiniteIterator(new ArrayIterator([1, 2, 3])), fn ($it) => $it % 2);
show(iterator_to_array(new LimitIterator($odd, 1, 4), false));
foreach ($ahead = new CachingIterator(new RegexIterator(new ArrayIterator(['x1', 'y', 'z2']), '/\d/')) as $word) show([$word, $ahead->hasNext()]);

enterScratchFolder();
mkdir('inner');
file_put_contents('inner/rows.csv', "a,b\n\n1,\"2\n3\"\n");
foreach (new RecursiveIteratorIterator(new RecursiveDirectoryIterator('.', FilesystemIterator::SKIP_DOTS)) as $path => $entry) {
    $file = $entry->openFile();
    $file->setCsvControl(escape: '');
    $file->setFlags(SplFileObject::READ_CSV | SplFileObject::READ_AHEAD | SplFileObject::SKIP_EMPTY | SplFileObject::DROP_NEW_LINE);
    show($path, $entry->getExtension(), iterator_to_array($file, false));
}
