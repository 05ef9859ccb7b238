// Lets a table be sorted by any column, shows its first rows until asked for all, and shortens long names.
{
  const FIRST_ROWS = 15, LONGEST_NAME = 64;
  const scales = {ns: 1e-9, us: 1e-6, ms: 1e-3, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40};

  function numberIn(cell) {
    const [, digits, unit] = cell.textContent.replaceAll(',', '').match(/(-?[\d.]+)\s*(\w*)/) ?? [];
    return digits ? parseFloat(digits) * (scales[unit] ?? 1) : -Infinity;
  }

  function sharedLength(a, b) {
    let length = 0;
    while (length < a.length && a[length] == b[length]) length++;
    return length;
  }

  // Template instances differ far from their start. Each name keeps its start, and the part where it leaves the name
  // that is most like it. A click shows all of it.
  function shortenNames(cells) {
    const names = [...new Set(cells.map(cell => cell.textContent))].sort();
    for (const cell of cells) {
      const name = cell.textContent, at = names.indexOf(name);
      if (name.length <= LONGEST_NAME) continue;
      const fork = Math.max(...[names[at - 1], names[at + 1]].map(other => sharedLength(name, other ?? '')));
      const half = LONGEST_NAME / 2, from = Math.max(half, fork - half / 2);
      const short = name.slice(0, half) + (from > half ? '…' : '') + name.slice(from, from + half) +
        (from + half < name.length ? '…' : '');
      cell.title = name;
      cell.textContent = short;
      cell.addEventListener('click', () => cell.textContent = cell.classList.toggle('whole') ? name : short);
    }
  }

  function enhance(table) {
    const [head, ...rows] = table.rows;
    const more = Object.assign(document.createElement('button'), {type: 'button', className: 'more'});
    let expanded = false;

    function layOut() {
      rows.forEach((row, i) => row.hidden = !expanded && i >= FIRST_ROWS);
      head.parentNode.append(...rows);
      more.textContent = expanded ? `Show the first ${FIRST_ROWS}` : `Show all ${rows.length}`;
    }

    function sortBy(heading) {
      const isText = heading.classList.contains('stats-text');
      const ascending = heading.ariaSort ? heading.ariaSort == 'descending' : isText;
      const cell = row => row.cells[heading.cellIndex], text = row => cell(row).title || cell(row).textContent;
      const compare = isText ? (a, b) => text(a).localeCompare(text(b), 'en', {numeric: true})
        : (a, b) => numberIn(cell(a)) - numberIn(cell(b)) || 0;
      rows.sort((a, b) => ascending ? compare(a, b) : compare(b, a));
      for (const other of head.cells) other.ariaSort = null;
      heading.ariaSort = ascending ? 'ascending' : 'descending';
      layOut();
    }

    for (const heading of head.cells) {
      if (heading.classList.contains('stats-text')) shortenNames(rows.map(row => row.cells[heading.cellIndex]));
      if (rows.length < 2) continue;
      heading.tabIndex = 0;
      heading.addEventListener('click', () => sortBy(heading));
      heading.addEventListener('keydown', event => event.key == 'Enter' && sortBy(heading));
    }
    more.addEventListener('click', () => {
      expanded = !expanded;
      layOut();
    });
    if (rows.length > FIRST_ROWS) table.parentNode.after(more);
    layOut();
  }

  // Where scripts run, a browser skips over what <noscript> holds as plain text. So a page of many traces opens at
  // once, and a trace's statistics are parsed when they are first shown.
  function unpack(section) {
    const packed = section.querySelector('noscript');
    packed.outerHTML = packed.textContent;
    section.querySelectorAll('table').forEach(enhance);
  }

  document.querySelectorAll('#traces table').forEach(enhance);
  for (const section of document.querySelectorAll('details.statistics'))
    section.addEventListener('toggle', () => unpack(section), {once: true});
}
