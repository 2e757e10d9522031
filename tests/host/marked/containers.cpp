// SPDX-License-Identifier: MIT
// Long C++ names, for pictures.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace shop
{
template <typename Price> struct Basket {
	std::map<std::string, Price> prices;

	void add(const std::string &name, Price price)
	{
		prices[name] = price;
		for (volatile int i = 0; i < 20000; i = i + 1)
			;
	}
};
} // namespace shop

int main()
{
	shop::Basket<long> basket;
	std::vector<int> numbers;

	for (int i = 0; i < 30; i++) {
		basket.add(std::to_string(i * 7919 % 101), i);
		numbers.push_back(i * 7919 % 101);
	}
	std::sort(numbers.begin(), numbers.end());
	return basket.prices.size() != numbers.size();
}
