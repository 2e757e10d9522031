// SPDX-License-Identifier: MIT
// A program with the long names and the deep calls of real C++.
#include <map>
#include <string>

namespace storage_engine::write_ahead_log
{
template <typename Key, typename Value> class Table
{
	std::map<Key, Value> rows;

      public:
	void insert_or_update(const Key &key, const Value &value)
	{
		rows[key] = value;
	}
};
} // namespace storage_engine::write_ahead_log

int main()
{
	storage_engine::write_ahead_log::Table<std::string, std::string> table;

	for (int i = 0; i < 200; i++)
		table.insert_or_update(std::to_string(i), "value");
}
