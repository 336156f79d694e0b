RSpec.describe 'Cart' do
  it('starts empty') { expect([]).to be_empty }
  it('takes coupons') { skip }

  it 'adds "prices"' do
    expect(1 + 1).to eq(3)
  end

  describe 'its size' do
    subject { 1 }
    it { is_expected.to eq(2) }
  end
end
