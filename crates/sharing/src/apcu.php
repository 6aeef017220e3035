<?php

class APCUIterator implements Iterator
{
    private const FIELDS = [
        'type' => APC_ITER_TYPE, 'key' => APC_ITER_KEY, 'value' => APC_ITER_VALUE, 'mtime' => APC_ITER_MTIME,
        'creation_time' => APC_ITER_CTIME, 'mem_size' => APC_ITER_MEM_SIZE, 'ttl' => APC_ITER_TTL,
    ];
    private array $__entries = [];
    private int $__format = APC_ITER_ALL;

    public function __construct($search = null, int $format = APC_ITER_ALL, int $chunk_size = 0, int $list = APC_LIST_ACTIVE)
    {
        $matches = static fn (array $entry): bool => $search === null
            || (is_array($search) ? in_array($entry['info'], $search, true) : preg_match($search, $entry['info']));
        $this->__entries = $list === APC_LIST_ACTIVE ? array_filter(apcu_cache_info()['cache_list'], $matches) : [];
        $this->__format = $format;
    }

    public function __keys(): array { return array_column($this->__entries, 'info'); }
    public function rewind(): void { reset($this->__entries); }
    public function next(): void { next($this->__entries); }
    public function valid(): bool { return key($this->__entries) !== null; }
    public function key(): string|int { return $this->valid() ? current($this->__entries)['info'] : throw new Error('Cannot call key() on invalid iterator'); }

    public function current(): mixed
    {
        $entry = current($this->__entries) ?: throw new Error('Cannot call current() on invalid iterator');
        $all = ['type' => 'user', 'key' => $entry['info'], 'value' => $this->__format & APC_ITER_VALUE ? apcu_fetch($entry['info']) : null];
        return array_filter($all + $entry, fn (string $name) => $this->__format & (self::FIELDS[$name] ?? 0), ARRAY_FILTER_USE_KEY);
    }

    public function getTotalSize(): int { return array_sum(array_column($this->__entries, 'mem_size')); }
    public function getTotalCount(): int { return count($this->__entries); }
}
