<?php
$source = <<<'END'
    namespace Caf?;
    const PR?T = 1;
    function r?le() { static $d?j? = 2; $?t? = 3; return [__FUNCTION__, compact('?t?'), ${'?t?'}]; }
    trait M?l? { function m?ler() { return __METHOD__; } }
    class M?re { function ?crire() { return 'parent'; } }
    class ?l?ve extends M?re {
        use M?l? { m?ler as m?l?e; }
        const D?BUT = 4;
        public static $g?n?ral = 5;
        public $pr?nom = 'a';
        public $cl? = 'k' { get => $this->cl? . '!'; set => "<$value>"; }
        function __construct(protected $ann?e = 6) {}
        function ?crire() { return [parent::?crire(), $this->ann?e, static::class, __CLASS__, self::D?BUT]; }
    }
    enum ?tat { case Ferm?; }
    $caf? = 7;
    $name = 'caf?';
    $object = new ?l?ve;
    $object->pr?nom .= 'b';
    $object->cl? = 'c';
    print_r([$$name, $GLOBALS['caf?'], compact('caf?'), r?le(), get_class($object), get_parent_class($object)]);
    print_r([get_object_vars($object), get_class_methods($object), $object->?crire(), $object->m?l?e()]);
    print_r([?l?ve::$g?n?ral, ?tat::Ferm?->name, PR?T, constant('Caf?\PR?T'), function_exists('Caf?\r?le')]);
    print_r([new ('Caf?\?l?ve'), unserialize(serialize(new M?re)), (new \ReflectionClass($object))->name]);
    spl_autoload_register(function ($class) { echo "loading $class\n"; });
    try { new Inconnu?; } catch (\Error $error) { echo $error->getMessage(), "\n"; }
    END;
ob_start();
eval(strtr($source, '?', "\xE9"));
echo addcslashes(preg_replace('/\s+/', ' ', ob_get_clean()), "\200..\377"), "\n";
