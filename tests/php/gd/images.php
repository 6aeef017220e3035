<?php
require __DIR__ . '/../show.inc';

function rows(GdImage $image): string
{
    $pixel = fn ($x, $y) => vsprintf('%02x%02x%02x/%d', imagecolorsforindex($image, imagecolorat($image, $x, $y)));
    return implode(' | ', array_map(fn ($y) => implode(' ', array_map(fn ($x) => $pixel($x, $y), range(0, imagesx($image) - 1))), range(0, imagesy($image) - 1)));
}

function saved(Closure $save, GdImage $image): string
{
    $save($image, $stream = fopen('php://memory', 'w+'));
    return stream_get_contents($stream, offset: 0);
}

$image = imagecreatetruecolor(4, 2);
imagefill($image, 0, 0, imagecolorallocate($image, 200, 0, 0));
imagefilledrectangle($image, 1, 0, 2, 0, imagecolorallocatealpha($image, 0, 0, 200, 64));
imagealphablending($image, false);
imagesetpixel($image, 3, 1, imagecolorallocatealpha($image, 0, 100, 0, 127));
imagesavealpha($image, true);
show(rows($image), rows(imagerotate($image, 90, 0)), rows(imagecrop($image, ['x' => 2, 'y' => 1, 'width' => 2, 'height' => 1])));

imagealphablending($small = imagecreatetruecolor(2, 1), false);
imagecopyresampled($small, $image, 0, 0, 0, 0, 2, 1, 4, 2);
show(rows($small), imageflip($small, IMG_FLIP_HORIZONTAL), rows($small));

show(rows(imagecreatefromstring(saved(imagepng(...), $image))) === rows($image), imagecolorat(imagecreatefromstring(saved(imagewebp(...), $image)), 0, 0) === 0xC80000);
imagefill($large = imagecreatetruecolor(40, 24), 0, 0, 0x808080);
show(array_slice(getimagesizefromstring($jpeg = saved(imagejpeg(...), $large)), 0, 3), dechex(imagecolorat(imagecreatefromstring($jpeg), 9, 9)));

imagecolortransparent($indexed = imagecreate(3, 1), imagecolorallocate($indexed, 1, 2, 3));
imagecopy($indexed, $image, 1, 0, 0, 0, 2, 1);
foreach ([imagegif(...), imagepng(...)] as $save) {
    $loaded = imagecreatefromstring(saved($save, $indexed));
    show([rows($loaded), imageistruecolor($loaded), imagecolortransparent($loaded)]);
}
show(imagetruecolortopalette($image, false, 2), imagecolorstotal($image));
attempt(fn () => imagecreatefromstring('no image at all'), fn () => imagecreatefromstring(substr(saved(imagepng(...), $large), 0, 50)), fn () => imagecreate(0, 1));
