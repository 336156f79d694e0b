require 'minitest/autorun'

class CartTest < Minitest::Test
  def test_adds_nothing = pass
  def test_takes_coupons = skip

  def test_adds
    assert_equal 3, 1 + 1
  end
end

describe 'Cart#total' do
  it('costs $5 (or "a/b")') { Object.new.total }
end
