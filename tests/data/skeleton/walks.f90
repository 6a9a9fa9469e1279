! Loops whose classes must not depend on the optimiser. The argument is the length of a row.
subroutine copy(a, b, n, m)
  real(8) :: a(-1:n+2, m), b(-1:n+2, m)
  do k = 1, m
    do j = 1, n
      b(j, k) = a(j, k) + 1
    end do
  end do
end

subroutine across(a, b, n, m)
  real(8) :: a(-1:n+2, m), b(-1:n+2, m)
  do j = 1, n
    do k = 1, m
      if (a(j, k) > 0.5d0) then
        b(j, k) = sqrt(a(j, k))
      else
        b(j, k) = b(j, k) * 0.5d0
      end if
    end do
  end do
end

subroutine triangle(a, b, n, m)
  real(8) :: a(-1:n+2, m), b(-1:n+2, m)
  do k = 1, m
    do j = 1, min(k, n)
      b(j, k) = b(j, k) * a(j, k)
    end do
  end do
end

program walks
  real(8), allocatable :: a(:, :), b(:, :)
  character(9) text
  call get_command_argument(1, text)
  read (text, *) n
  m = 200 + command_argument_count()
  allocate (a(-1:n+2, m))
  allocate (b(-1:n+2, m))
  a = reshape([(modulo(i * i * 0.618d0, 1d0), i = 1, size(a))], shape(a))
  call copy(a, b, n, m)
  call across(a, b, n, m)
  call triangle(a, b, n, m)
  print *, b(3, 3)
end
