require 'test/unit'

class CartTest < Test::Unit::TestCase
  def test_adds_nothing = assert(true)
  def test_takes_coupons = omit

  def test_adds
    assert_equal 3, 1 + 1
  end

  test('has a total') { raise 'no total' }
end
