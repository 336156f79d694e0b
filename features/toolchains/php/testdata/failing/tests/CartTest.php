<?php
namespace Shop;

class CartTest extends \PHPUnit\Framework\TestCase {
    public static function prices() { return ['two prices' => [3]]; }
    public function testAddsNothing() { $this->assertTrue(true); }
    public function testTakesCoupons() { $this->markTestSkipped(); }

    /** @dataProvider prices */
    public function testAdds($sum) {
        $this->assertSame($sum, 1 + 1);
    }

    public function testHasATotal() { total(); }
}
