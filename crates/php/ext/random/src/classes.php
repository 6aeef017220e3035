<?php

namespace Random {
    interface Engine
    {
        public function generate(): string;
    }

    interface CryptoSafeEngine extends Engine {}

    class RandomError extends \Error {}
    class BrokenRandomEngineError extends RandomError {}
    class RandomException extends \Exception {}

    enum IntervalBoundary
    {
        case ClosedOpen;
        case ClosedClosed;
        case OpenClosed;
        case OpenOpen;
    }

    final class Randomizer
    {
        public readonly Engine $engine;

        public function __construct(?Engine $engine = null)
        {
            $this->engine = $engine ?? new Engine\Secure();
        }

        public function __serialize(): array { return [['engine' => $this->engine]]; }

        public function __unserialize(array $data): void
        {
            if (isset($this->engine) || \count($data) !== 1 || !($data[0]['engine'] ?? null) instanceof Engine || \count($data[0]) !== 1) {
                throw new \Exception('Invalid serialization data for Random\Randomizer object');
            }
            $this->engine = $data[0]['engine'];
        }
    }
}

namespace Random\Engine {
    final class Mt19937 implements \Random\Engine { private $__state; }
    final class PcgOneseq128XslRr64 implements \Random\Engine { private $__state; }
    final class Xoshiro256StarStar implements \Random\Engine { private $__state; }
    final class Secure implements \Random\CryptoSafeEngine {}
}
