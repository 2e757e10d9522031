// SPDX-License-Identifier: MIT
// viewers.js CHROMIUM flame|speedscope FILE PICTURE: opens the file, and prints what the page shows as JSON.
const { chromium } = require('playwright-core');

const [executablePath, scenario, file, picture] = process.argv.slice(2);

function measureLabels() {
  const boxes = [...document.querySelectorAll('svg.box')];
  const label = box => box.querySelector('text');
  const result = {
    title: document.querySelector('text.subject').textContent,
    overflowing: boxes.filter(box => label(box).textContent &&
      label(box).getComputedTextLength() + 4 > box.getAttribute('width')).length,
    cut: boxes.filter(box => label(box).textContent && !label(box).textContent.endsWith(box.getAttribute('data-name'))).length,
  };
  const chosen = boxes.find(box => box.getAttribute('data-name') === 'std::map::lower_bound');

  chosen.onclick();
  result.zoomed = label(chosen).textContent.replace('≈', '');
  boxes[0].onclick();
  return result;
}

async function flame(page) {
  await page.goto(`file://${file}`);
  return page.evaluate(measureLabels);
}

// Its table of functions is text; its other views are pictures.
async function speedscope(page) {
  await page.goto(`file://${require.resolve('speedscope/dist/release/index.html')}`);
  await page.setInputFiles('input[type=file]', file);
  await page.getByText('Sandwich').click();
  await page.getByText('Symbol Name').waitFor();
  // Only the first rows are drawn. By their own time, main need not be among them.
  await page.getByText('Total', { exact: true }).click();
  await page.getByText('main').first().waitFor();
  return { text: await page.innerText('body') };
}

(async () => {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
  const errors = [];

  page.on('pageerror', error => errors.push(error.message));
  page.on('dialog', dialog => errors.push(dialog.message()) && dialog.dismiss());
  const shown = await { flame, speedscope }[scenario](page);
  await page.screenshot({ path: picture });
  await browser.close();
  console.log(JSON.stringify({ ...shown, errors }));
})();
