<?php

namespace {
    final class __Guest {}

    final class __Queue {}
}

namespace Creole {
    /** Code in another environment has thrown, exited, or passed a limit. */
    class Failure extends \RuntimeException {}

    class Timeout extends Failure {}

    class ChannelClosed extends \RuntimeException {}

    /** Runs code apart from the program, with its own names, limits and output. Values are copied. */
    final class Environment
    {
        private \__Guest $guest;

        public function __construct(int|string $memory = '128M', private readonly ?float $seconds = null, iterable $settings = [])
        {
            if (!preg_match('/^(-1|\d+[KMG]?)$/Di', $memory)) {
                throw new \ValueError('Creole\Environment::__construct(): Argument #1 ($memory) must be a size such as "64M"');
            }
            $this->guest = new \__Guest();
            $this->guest->start(['memory_limit' => $memory, 'max_memory_limit' => $memory, 'max_execution_time' => 0, ...$settings]);
        }

        private function __await(): array
        {
            $answer = $this->guest->answer($this->seconds);
            if ($answer === null) $this->guest->stop();
            return $answer ?? throw new Timeout("The environment has been stopped after $this->seconds seconds");
        }

        private function __ask(array $step): mixed
        {
            $this->guest->order([$step]);
            return ($this->__await() ?: throw new Failure('The environment has ended'))[0];
        }

        public function php(string $code): mixed { return $this->__ask(['php', $code]); }
        public function python(string $code): mixed { return $this->__ask(['python', $code]); }
        public function load(string $path): mixed { return $this->__ask(['load', $path]); }
        public function call(string $function, mixed ...$arguments): mixed { return $this->__ask(['call', $function, $arguments]); }

        /** What has been printed since the last call of this. */
        public function output(): string { return $this->guest->output(); }

        /** Ends it as a script ends, with its shutdown functions and destructors. */
        public function close(): void
        {
            $this->guest->dismiss();
            while ($this->__await());
        }

        private function __clone() {}
    }

    /** Runs a file, and then perhaps one of its functions, in parallel. Values are copied. */
    final class Thread
    {
        /** One that nothing else holds runs on until the program ends. */
        private static array $__unjoined = [];
        private \__Guest $guest;
        private array|Failure|null $__outcome = null;
        private bool $__hasEnded = false;

        public function __construct(string $path, ?string $function = null, iterable $arguments = [], iterable $settings = [])
        {
            $this->guest = new \__Guest();
            $this->guest->start(['max_execution_time' => 0, ...$settings]);
            $call = $function === null ? [] : [['call', $function, [...$arguments]]];
            $this->guest->order([['load', $path], ...$call]);
            $this->guest->dismiss();
            self::$__unjoined[spl_object_id($this)] = $this;
        }

        private function __await(?float $seconds): bool
        {
            while (!$this->__hasEnded) {
                try {
                    $answer = $this->guest->answer($seconds);
                } catch (Failure $answer) {
                }
                if ($answer === null) return false;
                [$this->__outcome, $this->__hasEnded] = [$this->__outcome ?? $answer, !$answer];
            }
            unset(self::$__unjoined[spl_object_id($this)]);
            return true;
        }

        public function running(): bool { return !$this->__await(0); }

        /** Waits for the end, prints what the thread has printed, and gives its result. */
        public function join(?float $seconds = null): mixed
        {
            $this->__await($seconds) || throw new Timeout('The thread is still running');
            echo $this->guest->output();
            return is_array($this->__outcome) ? $this->__outcome[0] ?? null : throw $this->__outcome;
        }

        public function stop(): void
        {
            $this->guest->stop();
            if (!$this->__hasEnded) $this->__outcome ??= new Failure('The thread has been stopped');
            $this->__hasEnded = true;
            unset(self::$__unjoined[spl_object_id($this)]);
        }

        private function __clone() {}
    }

    /** A queue between threads. It may be an argument of one, or be sent through another channel. */
    final class Channel implements \IteratorAggregate
    {
        private \__Queue $queue;

        public function __construct(public readonly int $capacity = 1024)
        {
            if ($capacity < 1) throw new \ValueError('Creole\Channel::__construct(): Argument #1 ($capacity) must be greater than 0');
            $this->queue = new \__Queue();
        }

        /** Waits while the channel is full. */
        public function send(mixed $value, ?float $seconds = null): void
        {
            $this->queue->push($value, $this->capacity, $seconds) || throw new ChannelClosed('The channel is closed');
        }

        public function receive(?float $seconds = null): mixed
        {
            return ($this->queue->shift($seconds) ?: throw new ChannelClosed('The channel is closed'))[0];
        }

        /** What has been sent can still be received. */
        public function close(): void { $this->queue->close(); }

        public function getIterator(): \Iterator
        {
            while ($next = $this->queue->shift(null)) yield $next[0];
        }
    }
}
