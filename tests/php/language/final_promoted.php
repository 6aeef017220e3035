<?php
class Entity
{
    public function __construct(final public int $id, final string $kind = 'plain') {}
}

echo json_encode([new Entity(7), new ReflectionProperty(Entity::class, 'kind')->isFinal()]), "\n";
eval('class User extends Entity { public int $id; }');
