<?php

namespace Uri\WhatWg;

use Uri\{InvalidUriException, UriComparisonMode};

enum UrlValidationErrorType
{
    case DomainToAscii;
    case DomainToUnicode;
    case DomainInvalidCodePoint;
    case HostInvalidCodePoint;
    case Ipv4EmptyPart;
    case Ipv4TooManyParts;
    case Ipv4NonNumericPart;
    case Ipv4NonDecimalPart;
    case Ipv4OutOfRangePart;
    case Ipv6Unclosed;
    case Ipv6InvalidCompression;
    case Ipv6TooManyPieces;
    case Ipv6MultipleCompression;
    case Ipv6InvalidCodePoint;
    case Ipv6TooFewPieces;
    case Ipv4InIpv6TooManyPieces;
    case Ipv4InIpv6InvalidCodePoint;
    case Ipv4InIpv6OutOfRangePart;
    case Ipv4InIpv6TooFewParts;
    case InvalidUrlUnit;
    case SpecialSchemeMissingFollowingSolidus;
    case MissingSchemeNonRelativeUrl;
    case InvalidReverseSoldius;
    case InvalidCredentials;
    case HostMissing;
    case PortOutOfRange;
    case PortInvalid;
    case FileInvalidWindowsDriveLetter;
    case FileInvalidWindowsDriveLetterHost;
}

final readonly class UrlValidationError
{
    public function __construct(public string $context, public UrlValidationErrorType $type, public bool $failure) {}
}

class InvalidUrlException extends InvalidUriException
{
    public readonly array $errors;

    public function __construct(string $message = "", array $errors = [], int $code = 0, ?\Throwable $previous = null)
    {
        parent::__construct($message, $code, $previous);
        $this->errors = $errors;
    }
}

final readonly class Url
{
    private array $__parts;

    public static function parse(string $uri, ?Url $baseUrl = null, &$errors = null): ?static
    {
        try {
            return new self($uri, $baseUrl, $errors);
        } catch (InvalidUrlException $failure) {
            $errors = $failure->errors;
            return null;
        }
    }

    public function __construct(string $uri, ?Url $baseUrl = null, &$softErrors = null)
    {
        $parts = self::__parts($uri, $baseUrl?->toAsciiString());
        if (is_string($parts)) {
            $error = new UrlValidationError($uri, constant(UrlValidationErrorType::class . "::$parts"), true);
            throw new InvalidUrlException("The specified URI is malformed ($parts)", [$error]);
        }
        [$this->__parts, $softErrors] = [$parts, []];
    }

    public function getScheme(): string { return $this->__parts['scheme']; }
    public function withScheme(string $scheme): static { return $this->__with('scheme', $scheme); }
    public function getUsername(): ?string { return $this->__parts['username']; }
    public function withUsername(?string $username): static { return $this->__with('username', $username); }
    public function getPassword(): ?string { return $this->__parts['password']; }
    public function withPassword(?string $password): static { return $this->__with('password', $password); }
    public function getPort(): ?int { return $this->__parts['port']; }
    public function withPort(?int $port): static { return $this->__with('port', $port); }
    public function getPath(): string { return $this->__parts['path']; }
    public function withPath(string $path): static { return $this->__with('path', $path); }
    public function getQuery(): ?string { return $this->__parts['query']; }
    public function withQuery(?string $query): static { return $this->__with('query', $query); }
    public function getFragment(): ?string { return $this->__parts['fragment']; }
    public function withFragment(?string $fragment): static { return $this->__with('fragment', $fragment); }
    public function getAsciiHost(): ?string { return $this->__parts['host']; }
    public function getUnicodeHost(): ?string { return $this->__parts['unicode'] ?? $this->__parts['host']; }
    public function withHost(?string $host): static { return $this->__with('host', $host); }
    public function toAsciiString(): string { return $this->__parts['text']; }
    public function resolve(string $uri, &$softErrors = null): static { return new self($uri, $this, $softErrors); }

    public function toUnicodeString(): string
    {
        ['text' => $text, 'host' => $host, 'unicode' => $unicode, 'username' => $user, 'password' => $password] = $this->__parts;
        $start = ($user ?? $password) === null ? strpos($text, '//') + 2 : strpos($text, '@') + 1;
        return $unicode === null ? $text : substr_replace($text, $unicode, $start, strlen($host));
    }

    public function equals(Url $url, UriComparisonMode $comparisonMode = UriComparisonMode::ExcludeFragment): bool
    {
        return $comparisonMode === UriComparisonMode::IncludeFragment
            ? $this->toAsciiString() === $url->toAsciiString()
            : explode('#', $this->toAsciiString())[0] === explode('#', $url->toAsciiString())[0];
    }

    public function __serialize(): array { return [['uri' => $this->__parts['text']], []]; }

    public function __unserialize(array $data): void
    {
        if (count($data) !== 2 || !is_string($data[0]['uri'] ?? null) || $data[1] !== [] || !self::parse($data[0]['uri'])) {
            throw new \Exception('Invalid serialization data for ' . self::class . ' object');
        }
        $this->__construct($data[0]['uri']);
    }

    public function __debugInfo(): array { return array_slice($this->__parts, 0, 8); }

    private function __with(string $part, $value): static
    {
        $parts = self::__changed($this->__parts['text'], $part, (string) $value);
        return new self($parts['text'] ?? throw new InvalidUrlException("The specified $part is malformed"));
    }
}
