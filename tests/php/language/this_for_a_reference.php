<?php
function replace(&$subject) { $subject = 1; }

class Caller
{
    public static function take($first, &$subject) { return $subject::class; }

    public function run()
    {
        replace($this);
        echo self::take(0, $this), ' ', (fn () => Caller::take(0, $this))(), "\n";
    }
}
new Caller()->run();
