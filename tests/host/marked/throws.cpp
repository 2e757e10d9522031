// SPDX-License-Identifier: MIT
namespace app
{
template <typename T> void thrower(T depth)
{
	if (!depth)
		throw 1;
	thrower(depth - 1);
}

void after()
{
	volatile char room[512];

	room[0] = 0;
}
} // namespace app

extern "C" void run()
{
	for (int i = 0; i < 3; i++) {
		try {
			app::thrower(2);
		} catch (int) {
		}
		app::after();
	}
}

int main()
{
	run();
}
