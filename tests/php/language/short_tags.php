<? $names = ['a', 'b']; // a comment ?>
<ul><?foreach ($names as $name):?>
<li><?= $name ?></li><? endforeach ?>
</ul><?php echo '<? in a string', "\n"; eval('?><?echo __LINE__;'); ?>
<?
try { throw new Exception; } catch (Exception $error) { echo ' ', $error->getLine(), "\n"; }
function lesser($a, $b) { return [min($a, $b), max($a, $b)]; }
echo serialize([lesser(1, 1.0), lesser(5, '5'), lesser(0, NAN), lesser('a', NAN), @trim(' a ', null)]), "\n";
__halt_compiler(); ?><? data
